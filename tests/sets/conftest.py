import pytest

from lossbook.source.book import Book

SET = """\
# Sums

```{code-cell} ipython3
:tags: [starter]
from lib.report import table
```

```{code-cell} ipython3
from lib.report import quote
```

(ex-shares)=
## Easy, pencil: shares

```{code-cell} ipython3
n = choose(12, range(10, 1000))
x = choose(3, range(1, 1000))
assert x < n
```

There are <<x>> flaws in <<n>> welds.

### Part

Find the share.

#### Solution

Divide privately, to get <<share>>.

```{code-cell} ipython3
quote(share=x / n, sound=n - x)
```

#### Marks

- 1 for the division
- 2 for `share`: the share
- 0.5 for `sound`: the number of sound welds
"""


@pytest.fixture
def source():
    return SET


@pytest.fixture
def book_with(tmp_path, light_lib):
    """Make a book with one set, which one page shows."""

    def make(text=SET, page="# Page\n\n:::{problems} sums\n:::\n"):
        (tmp_path / "book/instructor").mkdir(parents=True, exist_ok=True)
        files = {"_toc.yml": "root: book/page", "_config.yml": "title: Sums"}
        files |= {"book/page.md": page, "book/instructor/sums.md": text}
        for name, content in files.items():
            (tmp_path / name).write_text(content, encoding="utf-8")
        return Book(tmp_path, light_lib)

    return make
