MODULE = MemQueue    PACKAGE = MemQueue::Lock
