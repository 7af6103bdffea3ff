class Page:
    def __init__(self, fields):
        self.fields = fields

    def title(self):
        return self.fields["title"]

    def check(self, expected):
        assert self.fields == expected
