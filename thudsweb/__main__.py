import sys

from thudsweb.cli import main

sys.exit(main())
