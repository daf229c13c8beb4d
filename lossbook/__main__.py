from lossbook.cli import main

main()
