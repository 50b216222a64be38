"""What the pages are made of: filters, links, charts and tables."""

import os

# Arrow's own allocator holds on to about 80 MB, which a small host cannot spare.
os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
