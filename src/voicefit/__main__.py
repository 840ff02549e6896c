from voicefit.cli.main import run

raise SystemExit(run())
