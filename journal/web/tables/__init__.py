"""What the plugin adds to Datasette's own pages: tables, views and queries."""
