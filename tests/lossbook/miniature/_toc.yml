format: jb-book
root: book/index
chapters:
  - file: book/part/coins
  - file: book/part/problems
  - file: book/verdicts
