"""A chat network for one bot: the few lines of IRC that the Hermes gateway needs."""

import socketserver
import threading
from contextlib import suppress

CHANNEL = "#news"


class Chat(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Bot)
        self.to_bot = None
        self.lines = []
        self.env = {
            "IRC_SERVER": "127.0.0.1",
            "IRC_PORT": str(self.server_address[1]),
            "IRC_USE_TLS": "false",
            "IRC_NICKNAME": "bot",
            "IRC_CHANNEL": CHANNEL,
            "IRC_HOME_CHANNEL": CHANNEL,
            "IRC_ALLOW_ALL_USERS": "true",
        }
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def tell(self, person, text):
        self.to_bot.write(f":{person}!{person}@test PRIVMSG bot :{text}\r\n".encode())

    def received(self, recipient):
        """All that the bot has said to a person or a channel."""
        return "\n".join(text for to, text in self.lines if to == recipient)


class _Bot(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(ConnectionError):
            for line in self.rfile:
                match line.decode().rstrip("\r\n").split(" ", 2):
                    case ["USER", *_]:
                        self.wfile.write(b":test 001 bot :Hello\r\n")
                    case ["JOIN", *_] if self.server.to_bot is None:
                        self.server.to_bot = self.wfile
                    case ["PRIVMSG", recipient, text]:
                        self.server.lines.append((recipient, text.removeprefix(":")))
                    case ["QUIT", *_]:
                        break
