"""Small invented exports for the tests of uploading."""

HEADER = b"Order ID,Date,Product,Quantity,Unit Price,Delivery note\n"
PRIVATE = b"key-under-the-mat"

# Three baskets worth 31.50.
MARCH = HEADER + (
    b"A1,2025-03-03 09:00,Tea,2,3.00,key-under-the-mat\n"
    b"A1,2025-03-03 09:00,Scone,1,2.50,key-under-the-mat\n"
    b"A2,2025-03-04 10:00,Tea,1,3.00,\n"
    b"A2,2025-03-04 10:00,Jam,2,4.00,\n"
    b"A3,2025-03-11 11:00,Jam,1,4.00,ring-twice\n"
    b"A3,2025-03-11 11:00,Jam,2,4.00,ring-twice\n"
)
# One new basket worth 5.50, after one that MARCH has too.
APRIL = HEADER + (
    b"A3,2025-03-11 11:00,Jam,1,4.00,ring-twice\n"
    b"A3,2025-03-11 11:00,Jam,2,4.00,ring-twice\n"
    b"A4,2025-04-01 09:30,Tea,1,3.00,\n"
    b"A4,2025-04-01 09:30,Scone,1,2.50,\n"
)
UNREADABLE = MARCH + b"A5,2025-03-12 08:00,Tea,several,3.00,key-under-the-mat\n"
AMBIGUOUS_DATES = HEADER + b"A1,03/04/2025,Tea,2,3.00,\nA1,03/04/2025,Jam,1,4.00,\nA2,05/06/2025,Tea,1,3.00,\n"

# Worth 21.00 together.
UNPRICED = b"order_id,product_id,quantity\n1,tea,2\n1,jam,1\n2,tea,1\n3,jam,2\n"
PRICES = b"product_id,price\ntea,3.00\njam,4.00\n"
