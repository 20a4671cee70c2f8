"""The menu, the commands and the live trace. Heavy imports wait until a command needs them."""
