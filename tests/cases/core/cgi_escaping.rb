require "cgi/escape"
text = %(<a href="x?a=1&b=é 2*~">it's+</a>)
p CGI.escapeHTML(text), CGI.escape(text), CGI.escapeURIComponent(text)
p CGI.unescapeHTML("&amp;lt; &apos;&#39;&#xE9;&#233;&#1114112;&nbsp;&quot;"), CGI.unescape("a+b%C3%A9%2"), CGI.unescapeURIComponent("a+b%20")
