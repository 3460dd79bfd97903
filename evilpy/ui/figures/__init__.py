"""Pictures of views, as SVG that needs no script, font or program from outside."""
