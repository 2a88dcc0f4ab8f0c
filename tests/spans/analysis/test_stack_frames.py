"""Which frames are the user's own, whatever system wrote the log."""

import pytest

from tracetui.spans.analysis.stack_frames import library_of


@pytest.mark.parametrize(
    ("file", "library"),
    [
        ("/usr/lib/python3.12/asyncio/tasks.py", "asyncio"),
        (r"C:\Python312\Lib\asyncio\tasks.py", "asyncio"),
        (r"C:\Python312\Lib\threading.py", "threading"),
        (r"C:\shop\.venv\Lib\site-packages\httpx\_client.py", "httpx"),
        (r"C:\shop\lib\orders.py", ""),
        (r"C:\shop\.venv\Lib\site-packages\tracetui\fixtures\agents\paris.py", ""),
    ],
)
def test_a_file_belongs_to_its_library_or_to_the_user(file, library):
    assert library_of(file) == library
