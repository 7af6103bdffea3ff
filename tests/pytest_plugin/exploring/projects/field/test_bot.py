"""Happy-path tests, whose answers are plain ASCII."""

import bot


def chat(kind, *, goes_on=False):
    def test(evoai):
        evoai.reply("Three days.")
        named = {"conversation_id": evoai.conversations(user="demo")[0].id} if goes_on else {}
        assert kind(evoai).ask("Returns?", **named) == "Three days."

    return test


def index(kind):
    def test(evoai):
        assert kind(evoai).index(evoai.add_knowledge_base("Prices"))

    return test


def listing(kind):
    def test(evoai):
        assert len(kind(evoai).bases()) == 25

    return test


test_chat = chat(bot.Bot, goes_on=True)
test_index = index(bot.Bot)
test_listing = listing(bot.Bot)

test_TakesEveryLineForData = chat(bot.TakesEveryLineForData)
test_DecodesEachChunk = chat(bot.DecodesEachChunk)
test_ReplacesBadBytes = chat(bot.ReplacesBadBytes)
test_StripsThePrefixEverywhere = chat(bot.StripsThePrefixEverywhere)
test_UnescapesByHand = chat(bot.UnescapesByHand)
test_SplitsByLines = chat(bot.SplitsByLines)
test_HasALineLimit = chat(bot.HasALineLimit)
test_NeedsLf = chat(bot.NeedsLf)
test_TrustsTheCharset = chat(bot.TrustsTheCharset)
test_RetriesALostConversation = chat(bot.RetriesALostConversation, goes_on=True)
test_PollsForEver = index(bot.PollsForEver)
test_HasNoTimeout = chat(bot.HasNoTimeout)
test_NeverPauses = chat(bot.NeverPauses)
test_IgnoresRetryAfter = chat(bot.IgnoresRetryAfter)
test_FallsBackToOnePage = listing(bot.FallsBackToOnePage)
