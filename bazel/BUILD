exports_files(["run.sh"])
