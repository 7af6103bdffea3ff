# Findings of `pytest --mockserver-explore` that do not fail the run. `--mockserver-explore-accept` writes this file.
# A finding is known by its cause. Give an entry a `note` to say why it is accepted.
version: 1
findings:
- cause: 'an error escapes from Page.title in tests/helpers.py: return self.fields["title"]'
  verdict: bug
  test: tests/test_office.py::test_a_helpers_key_error
  note: Meant in key_error.
- cause: nothing is raised after a broken stream on POST /v1/chat
  verdict: to review
  test: tests/test_office.py::test_part_of_an_answer
  note: Meant in test_part_of_an_answer.
- cause: nothing is raised after a failure on GET /v1/agent
  verdict: to review
  test: tests/test_office.py::test_a_silent_fallback
  note: Meant in test_a_silent_fallback.
- cause: nothing is raised after a failure on POST /v1/chat
  verdict: to review
  test: tests/test_office.py::test_part_of_an_answer
  note: Meant in test_part_of_an_answer.
- cause: nothing is raised after failed indexing on POST /v1/knowledge-bases/{knowledge_base_id}/documents/text
  verdict: to review
  test: tests/test_office.py::test_the_status_is_handed_on
- cause: slow_indexing in EvoAI changes the result
  verdict: bug
  test: tests/test_office.py::test_the_status_is_handed_on
