"""What the web pages and the HTML export share: templates, the stylesheet and escaping."""
