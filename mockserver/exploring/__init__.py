"""Exploring: the plan of reruns, the judge, the accepted file and the report. It knows no test runner."""
