"""The server's side of a class: who is asking, their hand-ins, and the teacher's page."""
