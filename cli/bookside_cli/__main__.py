from bookside_cli import main

main(prog_name="bookside")
