"""Read once, at import."""

import os

EVOAI_URL = os.environ["EVOAI_URL"]
EVOAI_AGENT_KEY = os.environ["EVOAI_AGENT_KEY"]
EVOAI_KB_KEY = os.environ["EVOAI_KB_KEY"]
JEVALAN_URL = os.environ["JEVALAN_URL"]
