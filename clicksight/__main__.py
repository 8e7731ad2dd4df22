from clicksight.main import main

main()
