title: Loss and Risk, Reproduced
author: The Loss and Risk contributors
copyright: "2027"
only_build_toc_files: true

# For a plain `jupyter-book build .`. `lossbook build` runs the notebooks itself.
execute:
  execute_notebooks: force
  run_in_temp: true
  stderr_output: error
  timeout: 600

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

bibtex_bibfiles: [book/references.bib]

# With an address here, or under GitHub Actions, pages get Binder and Colab buttons.
repository:
  url: ""

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx_exercise
    - sphinx_proof
    - lossbook.site
  recursive_update: true
  config:
    autodoc_member_order: bysource
    autodoc_typehints: none
    bibtex_reference_style: author_year
    html_copy_source: false
    include_patterns: ["book/**"]
    language: en
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    nb_merge_streams: true
    nb_render_markdown_format: myst
    numfig_format:
      figure: Figure %s
    html_theme_options:
      navbar_persistent: []
