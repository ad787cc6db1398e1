"""An answer's Markdown, made ready for the widget to show."""
