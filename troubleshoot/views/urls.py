from django.urls import path

from troubleshoot.views import actions, check, editor, home, inbox, log, overview, result, revisions

urlpatterns = [
    path("", home.home, name="home"),
    path("analyses", home.submit, name="submit"),
    path("samples/<slug:name>", home.try_sample, name="sample"),
    path("analyses/<uuid:pk>", result.result, name="analysis"),
    path("analyses/<uuid:pk>/progress", result.progress, name="progress"),
    path("analyses/<uuid:pk>/files", actions.add_files, name="add-files"),
    path("analyses/<uuid:pk>/facts", actions.add_fact, name="add-fact"),
    path("analyses/<uuid:pk>/feedback", actions.give_feedback, name="feedback"),
    path("notes/remove", actions.remove_note, name="remove-note"),
    path("analyses/<uuid:pk>/again", actions.run_again, name="run-again"),
    path("analyses/<uuid:pk>/delete", actions.delete, name="delete-analysis"),
    path("analyses/<uuid:pk>/log", log.viewer, name="log"),
    path("analyses/<uuid:pk>/log/lines", log.lines, name="log-lines"),
    path("analyses/<uuid:pk>/log/search", log.search, name="log-search"),
    path("incidents", overview.overview, name="overview"),
    path("check", check.form, name="check"),
    path("check/report", check.report, name="check-report"),
    path("teach", inbox.inbox, name="inbox"),
    path("teach/again", inbox.run_group_again, name="run-group-again"),
    path("teach/entries", inbox.team_entries, name="team-entries"),
    path("teach/new", editor.edit, name="new-entry"),
    path("teach/preview", editor.preview, name="preview-entry"),
    path("teach/replay", editor.replay, name="replay-entry"),
    path("runbooks/<slug:slug>/edit", editor.edit, name="edit-entry"),
    path("runbooks/<slug:slug>/revisions", revisions.revisions, name="revisions"),
    path("runbooks/<slug:slug>/change", revisions.change, name="change-entry"),
]
