"""From texts to themes: reading them, the record that codes them, and how it learns."""
