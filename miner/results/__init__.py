"""The answer for one window, and the forms that its rows take."""
