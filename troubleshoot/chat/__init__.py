"""The Slack and Mattermost bots.

A platform's folder turns its callbacks into a `Question`, and its `delivery` module talks back.
The core between them is shared: questions.py accepts, finder.py finds the log, answers.py decides
what to say, and replies.py sees that it is said.
"""
