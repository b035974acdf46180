"""Ways to read a fitted model: words, documents, text, a plot and a web page."""

from .display import TopicTreeDisplay
from .documents import typical_documents
from .names import suggest_names
from .outline import export_text
from .page import export_html
from .tables import document_info, topic_info
from .words import top_words

__all__ = [
    "TopicTreeDisplay",
    "document_info",
    "export_html",
    "export_text",
    "suggest_names",
    "top_words",
    "topic_info",
    "typical_documents",
]
