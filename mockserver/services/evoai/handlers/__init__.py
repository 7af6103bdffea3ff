"""One function for each operation of the contract, with the checks before it and the views after it."""
