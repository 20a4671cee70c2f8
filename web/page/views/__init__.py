"""The routes of each view of the page. A view's address holds the same parameters as the route that fills it."""
