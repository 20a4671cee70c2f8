"""The shop, a world that comes with the playground. Its scenarios are the suites shop-en and shop-zh."""
