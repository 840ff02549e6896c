from voicefit.cli.main import main

raise SystemExit(main())
