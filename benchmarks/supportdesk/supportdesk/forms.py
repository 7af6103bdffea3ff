from django import forms


class TicketForm(forms.Form):
    subject = forms.CharField(max_length=200)
    priority = forms.ChoiceField(choices=[("low", "Low"), ("high", "High")])
    topic = forms.CharField(max_length=40)


class TextForm(forms.Form):
    text = forms.CharField(max_length=4000)


class QuestionForm(TextForm):
    attachment = forms.FileField(required=False)


class RatingForm(forms.Form):
    rating = forms.ChoiceField(choices=[("like", "Like"), ("dislike", "Dislike")])


class ArticleForm(forms.Form):
    section = forms.CharField(max_length=40)
    slug = forms.SlugField(max_length=50)
    body = forms.CharField()
