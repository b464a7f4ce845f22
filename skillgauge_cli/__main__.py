from skillgauge_cli.main import main

main()
