"""Ways to read a fitted model: words, documents, trends, text, plots and a web page."""

from .audit import audit
from .display import TopicTreeDisplay, TopicTrendsDisplay
from .document_tables import document_info, passage_info
from .documents import typical_documents
from .matching import match_topics
from .names import suggest_names
from .outline import export_text
from .page import export_html
from .suggestions import suggest_documents
from .tables import export_codebook, topic_info
from .trends import topic_trends
from .words import top_words
from .workbook import export_excel

__all__ = [
    "TopicTreeDisplay",
    "TopicTrendsDisplay",
    "audit",
    "document_info",
    "export_codebook",
    "export_excel",
    "export_html",
    "export_text",
    "match_topics",
    "passage_info",
    "suggest_documents",
    "suggest_names",
    "top_words",
    "topic_info",
    "topic_trends",
    "typical_documents",
]
