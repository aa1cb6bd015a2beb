/* The interpreter and its standard library. */
#include "frameworks/framework.h"

#include "model/events.h"

static const struct frame_rule FRAMES[] = {
    {GC_FRAME, NULL, SERVES(CAUSE_GC)},
    {"/threading.py", "_bootstrap_inner", IS(FRAME_SPAWNS)},
    {"/threading.py", "run", IS(FRAME_SPAWNS)},
    {"/multiprocessing/process.py", "_bootstrap", IS(FRAME_SPAWNS)},
    {"/multiprocessing/process.py", "run", IS(FRAME_SPAWNS)},
    {"/multiprocessing/queues.py", "_feed", IS(FRAME_RELAYS)},
    {"/multiprocessing/pool.py", "_handle_results", IS(FRAME_RELAYS)},
    {"/concurrent/futures/process.py", "run", IS(FRAME_RELAYS)},
    {"/queue.py", "get", IS(FRAME_QUEUE)},
    {"/multiprocessing/queues.py", "get", IS(FRAME_QUEUE)},
    {"/multiprocessing/connection.py", "recv", IS(FRAME_QUEUE)},
    {"/multiprocessing/connection.py", "recv_bytes", IS(FRAME_QUEUE)},
    {"/multiprocessing/connection.py", "wait", IS(FRAME_QUEUE)},
    {"/multiprocessing/pool.py", "next", IS(FRAME_QUEUE)},
    {"/multiprocessing/pool.py", "get", IS(FRAME_QUEUE)},
    {"/concurrent/futures/_base.py", "result", IS(FRAME_QUEUE)},
    {"/concurrent/futures/_base.py", "as_completed", IS(FRAME_QUEUE)},
    {"/subprocess.py", NULL, SUGGESTS(CAUSE_HOST_WAIT)},
    {"<frozen importlib", NULL, IS(FRAME_IMPORT)},
    {0},
};

static const struct frame_rule TRACED_WAITS[] = {
    {"/http/client.py", NULL, SUGGESTS(CAUSE_HOST_WAIT)},
    {"/socket.py", NULL, SUGGESTS(CAUSE_HOST_WAIT)},
    {0},
};

static const struct label_rule BUILT_INS[] = {
    {"print", SUGGESTS(CAUSE_LOGGING)},
    {"_io.TextIOWrapper.write", SUGGESTS(CAUSE_LOGGING)},
    {"_io.TextIOWrapper.flush", SUGGESTS(CAUSE_LOGGING)},
    {"_io.BufferedReader.read", SUGGESTS(CAUSE_DATA_LOADING)},
    {"sleep", SUGGESTS(CAUSE_HOST_WAIT)},
    {"_thread.lock.acquire", SUGGESTS(CAUSE_HOST_WAIT)},
    {"_thread.RLock.acquire", SUGGESTS(CAUSE_HOST_WAIT)},
    {"_multiprocessing.SemLock.acquire", SUGGESTS(CAUSE_HOST_WAIT)},
    {"select.", SUGGESTS(CAUSE_HOST_WAIT)},
    {"socket.", SUGGESTS(CAUSE_HOST_WAIT)},
    {"_ssl._SSLSocket.", SUGGESTS(CAUSE_HOST_WAIT)},
    {"waitpid", SUGGESTS(CAUSE_HOST_WAIT)},
    {0},
};

const struct framework FRAMEWORK_PYTHON = {
    .frames = FRAMES,
    .traced_waits = TRACED_WAITS,
    .built_ins = BUILT_INS,
    .plumbing =
        TEXTS("/contextlib.py", "/functools.py", "/runpy.py", "/multiprocessing/process.py"),
    .traced_modules =
        "_collections_abc,_weakrefset,abc,argparse,ast,asyncio,base64,bisect,bz2,cProfile,codecs,"
        "collections,concurrent,contextlib,contextvars,copy,copyreg,csv,ctypes,dataclasses,"
        "datetime,decimal,dis,email,encodings,enum,fnmatch,fractions,functools,genericpath,glob,"
        "gzip,hashlib,heapq,hmac,http,importlib,inspect,io,json,linecache,logging,lzma,"
        "multiprocessing,numbers,operator,os,pathlib,pickle,posixpath,pprint,queue,random,re,"
        "reprlib,runpy,selectors,shutil,signal,socket,socketserver,ssl,statistics,string,struct,"
        "subprocess,tarfile,tempfile,textwrap,threading,timeit,tokenize,traceback,types,typing,"
        "unittest,urllib,uuid,warnings,weakref,zipfile",
};
