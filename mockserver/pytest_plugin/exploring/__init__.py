"""`--mockserver-explore`: reruns the tests that passed, under each variation that applies to their requests."""
