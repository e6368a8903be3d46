from washa.cli import main

main()
