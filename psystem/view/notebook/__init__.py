"""What `import psystem` hands out in place of plain objects: the same, but a notebook draws them.

Whatever draws is imported only when a notebook asks for a picture or a page.
"""
