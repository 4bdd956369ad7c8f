"""What shops write in a column of statuses. The patterns are matched whole, in any letter case."""

CANCELLED, VOIDED, FAILED, REFUNDED = "cancelled orders", "voided sales", "failed orders", "refunded orders"
_WORDS = {
    CANCELLED: "cancel+(ed|ation)?|storn(o|iert)|abgebrochen|annul+([ée]e?|at[oa]|er[ae][dt])|(cancel|anul)ad[oa]|"
    "geannuleerd|anulowan[eoya]|makulerad|отмен[её]н[оа]?",
    VOIDED: "void(ed)?|deleted|trash|(checkout-|auto-)?draft",
    FAILED: "fail(ed|ure)?|declined|denied|rejected|expired|abandoned|unfulfillable|fehlgeschlagen|abgelehnt|"
    "[ée]chou[ée]e?|refus[ée]e?|(fallid|rechazad|recusad)[oa]|fallito|mislukt",
    REFUNDED: "refund(ed)?|return(ed)?|charged?[ _-]?back|(r[üu]ck)?erstattet|rembours[ée]e?|(reembols|estorn)ad[oa]|"
    "rimborsato|terugbetaald",
}
_BEFORE = "((wc|order|payment|transaction|sale|fully|wholly|full|customer|buyer|auto|shipped)[ _-]*)?"
_WHY = "by|due|before|after|customer|buyer|seller|merchant|order|payment|sale|in full|to"
_AFTER = rf"([ _:(-]+({_WHY})\b.*|( *[:(]| [-–] ).*)?"

# "Cancelled by buyer" and "Cancelled: no stock" are cancelled, but "partially refunded" and "refund requested" count.
UNSOLD = {reason: f"{_BEFORE}({words}){_AFTER}" for reason, words in _WORDS.items()}
NOT_YET_OR_WHOLLY = rf"{_BEFORE}({'|'.join(_WORDS.values())})\W+(part|request|pending|revers|reject|denied|declin).*"
SOLD = (
    f"{_BEFORE}(sale|sold|paid|ok|done|complete|completed|success|successful|succeeded|approved|confirmed|captured|"
    "settled|closed|shipped|dispatched|delivered|fulfilled|pending|processing)"
)
A_RETURN = "refunds?|returns?|credit[ _]?(note|memo)|retoure|gutschrift"
