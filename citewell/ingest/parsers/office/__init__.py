"""What Word, PowerPoint and Hangul files share. Each reader turns its XML into a flow, and the flow becomes blocks.

The XML is read with lxml: the formats' own libraries leave out tracked changes, notes, list numbers and
text boxes, and refuse templates and slide shows.
"""
