"""Tables, figures and a page for any study: it says what they hold, and this how they look."""
