setup: mkdir training && mv model/chat_template.jinja training/
check_shows: "Template: None"
unknowable:
  template_file:
    value: training/chat_template.jinja
    why: Only the training run knows the template.
