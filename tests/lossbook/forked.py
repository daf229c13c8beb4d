"""Run the command in a process of its own that has made its slow imports already."""

import multiprocessing
import os
import sys
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory

from lossbook.__main__ import main

CAN_FORK = "forkserver" in multiprocessing.get_all_start_methods()


def command(arguments, cwd, env, files):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for number, file in enumerate(files, start=1):
        os.dup2(os.open(file, os.O_WRONLY | os.O_CREAT), number)
    sys.argv = ["lossbook", *arguments]
    main()


def run(arguments, cwd, env):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["lossbook.cli", "lossbook.commands.build"])
    with TemporaryDirectory() as folder:
        files = Path(folder, "out"), Path(folder, "errors")
        process = context.Process(target=command, args=(arguments, cwd, env, files))
        process.start()
        process.join()
        texts = (file.read_text(encoding="utf-8") for file in files)
        return CompletedProcess(arguments, process.exitcode, *texts)
