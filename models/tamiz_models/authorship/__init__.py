"""Which known author, if any, wrote a set of messages. It gives leads, and flags no one."""
