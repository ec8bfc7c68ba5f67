from fastnlg.cli.main import main

raise SystemExit(main())
