"""A class on one server: its accounts, what they may spend, what they hand in, and the teacher's overview."""
