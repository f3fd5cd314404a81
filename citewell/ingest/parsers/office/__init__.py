"""What the Word, PowerPoint and Hangul readers share. Each turns its XML into `content`, which becomes blocks.

The XML is read with lxml: the formats' own libraries leave out tracked changes, notes, list numbers and
text boxes, and refuse templates and slide shows.
"""
