from fpga_gym.cli import main

raise SystemExit(main())
