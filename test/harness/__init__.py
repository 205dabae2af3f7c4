"""The code behind the test suite: lit formats, and the driver of the rule tests."""
