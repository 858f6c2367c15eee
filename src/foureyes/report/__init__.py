"""A result as text, Markdown, HTML, SARIF or annotations. Import the module that you need: some are slow to load."""
